# A noisy population with a harvest. Put your own model in its place.

source("brink_worker.R")

simulate <- function(request) {
  p <- request$parameters
  stock <- c(request$lift$stock, request$state, 8)[1]
  function() {
    catch <- p$harvest * stock^2 / (1 + stock^2)
    growth <- p$rate * stock * (1 - stock / 10)
    stock <<- max(stock + 0.1 * (growth - catch), 0) * exp(p$noise * rnorm(1))
    request$state <- stock
    list(stock = stock, catch = catch)
  }
}

# restarts and lifts are optional. They let brink go on from a saved state and
# start at a chosen stock, which the search for tipping points uses.
brink_serve(simulate, outputs = c("stock", "catch"), restarts = TRUE, lifts = "stock")
