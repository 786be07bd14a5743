# Settings and formats that the vignettes share.
knitr::opts_chunk$set(collapse = TRUE, comment = "#>", fig.width = 7, fig.height = 4, dpi = 96)
options(digits = 4, width = 90)
Sys.setenv(OMP_NUM_THREADS = 1, OPENBLAS_NUM_THREADS = 1) # timings are for one thread

# Python chunks use the copy of pycondens inside the R package.
use_pycondens <- function() {
  loadNamespace("condens")
  reticulate::py_require("matplotlib")
  sys <- reticulate::import("sys", convert = FALSE)
  invisible(sys$path$insert(0L, system.file("python", package = "condens")))
}

# The CPU seconds that an expression takes.
cpu <- function(expr) sum(system.time(expr)[c("user.self", "sys.self")])

number <- function(x, digits = 2) formatC(x, digits = digits, format = "f", big.mark = ",")

percent <- function(x) paste0(number(100 * x, 0), "%")

in_words <- function(x, none = "none") if (length(x)) knitr::combine_words(x) else none

# Yeh's concrete mixtures, with every column as a double and so continuous.
concrete_table <- function() {
  table <- data.frame(lapply(modeldata::concrete, as.double))
  names(table)[names(table) == "compressive_strength"] <- "strength"
  table
}
