# Counts by rate and uses every ability. mode chooses how it goes wrong.
source("brink_worker.R")
cat("imported")

brink_serve(vectors = "pair", restarts = TRUE, lifts = c("x", "pair"), function(request) {
  p <- request$parameters
  stopifnot(is.integer(p$mode), is.logical(p[["on \u00e9"]]))
  x <- c(request$lift$x, request$state, 0)[1]
  if (!is.null(request$lift$pair)) x <- sum(request$lift$pair)
  cat("chatter")
  system("printf 'from a child'")
  if (p$mode == 1) brink_no_solution("singular")
  if (p$mode == 2) stop('a "bad" mode')
  step <- 0
  function() {
    if ((step <<- step + 1) > 2 && p$mode == 4) return(NULL)
    request$state <- x <<- x + p$rate
    y <- if (p$mode == 3) c(NaN, Inf, -Inf)[(step - 1) %% 3 + 1] else request$seed
    list(x = x, y = y, pair = c(x, -x), label = "text")
  }
})
