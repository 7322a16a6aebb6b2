# Serves an R model to brink: one JSON line per request and per reply.
# It needs the jsonlite package. This file is yours to edit.
#
# Write a function of a request that returns a function of no arguments. Each
# call of that one takes a step and returns a named list of outputs, or NULL if
# the model has stopped. The request is an environment that holds:
#   parameters, steps
#   seed            already given to set.seed
#   structure_seed  for what stays fixed in a run, such as a graph
#   state           with restarts = TRUE, the state to go on from, or NULL;
#                   keep it up to date at each step
#   lift            with lifts, the values that the starting state must have

# Call these to end a run with a named outcome rather than a crash.
brink_outcome <- function(name, detail = "") {
  stop(errorCondition(detail, name = name, class = "brink_outcome"))
}
brink_no_solution <- function(detail = "") brink_outcome("no solution", detail)
brink_collapse <- function(detail = "") brink_outcome("collapse", detail)

brink_serve <- function(simulate, outputs = character(), vectors = character(),
                        restarts = FALSE, lifts = character(), version = "") {
  send <- function(message) {
    text <- jsonlite::toJSON(message, auto_unbox = TRUE)
    # The first line break ends anything that compiled code has printed.
    writeLines(c("", enc2utf8(text)), useBytes = TRUE)
    flush(stdout())
  }
  # sink() cannot catch what compiled code prints, so brink is told to skip it.
  send(list(protocol = 1, noisy = TRUE, outputs = I(outputs), vectors = I(vectors),
            restarts = restarts, lifts = I(lifts), version = version))
  requests <- file("stdin", "r")
  while (length(line <- readLines(requests, 1, encoding = "UTF-8")) > 0) {
    message <- jsonlite::parse_json(line, simplifyVector = TRUE, simplifyDataFrame = FALSE)
    sink(stderr())
    reply <- tryCatch(brink_run(simulate, message), error = function(e) {
      list(outcome = if (inherits(e, "brink_outcome")) e$name else "crash",
           detail = conditionMessage(e), failure = list(stderr = as.character(e)))
    })
    sink()
    send(c(list(id = message$id), reply))
  }
}

brink_run <- function(simulate, message) {
  request <- list2env(message[c("parameters", "seed", "structure_seed", "steps")])
  request$lift <- c(list(), message$lift$outputs, message$lift$vectors)
  request$state <- if (!is.null(message$start)) unserialize(jsonlite::base64_dec(message$start))
  set.seed(message$seed)
  step <- simulate(request)

  wanted <- unlist(message$outputs)
  every <- max(message$vector_every, 1)
  rows <- list()
  for (t in seq_len(message$steps)) {
    if (is.null(row <- step())) break
    rows[[t]] <- row <- as.list(row)
    if (is.null(wanted)) wanted <- names(Filter(function(x) length(x) == 1 && !is.character(x), row))
    if (length(message$stop) > 0 && any(vapply(message$stop, brink_met, TRUE, row))) break
  }
  collect <- function(keys, each) setNames(lapply(keys, each), as.character(keys))
  reply <- list(
    series = collect(wanted, function(name) {
      if (length(rows) > 0 && is.null(rows[[1]][[name]])) stop("the model has no output ", name)
      brink_pack(vapply(rows, function(row) as.numeric(row[[name]]), 0))
    }),
    vectors = collect(message[["vectors"]], function(name) {
      lapply(rows[seq_along(rows) %% every == 0], function(row) brink_pack(row[[name]]))
    })
  )
  if (isTRUE(message$keep_state)) {
    if (is.null(request$state)) stop("with restarts = TRUE, set request$state")
    reply$state <- brink_base64(serialize(request$state, NULL))
  }
  reply
}

brink_met <- function(stop, row) {
  value <- row[[stop$output]]
  isTRUE(if (isTRUE(stop$below)) value <= as.numeric(stop$level) else value >= as.numeric(stop$level))
}

# Little-endian doubles in base64: exact, and far quicker than digits.
brink_pack <- function(x) brink_base64(writeBin(as.numeric(x), raw(), endian = "little"))

brink_base64 <- function(bytes) gsub("\n", "", jsonlite::base64_enc(bytes), fixed = TRUE)
