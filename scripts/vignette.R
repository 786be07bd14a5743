# Usage: Rscript scripts/vignette.R NAME, from the root of the repository.
# Renders vignettes/NAME.Rmd into build/vignettes, from a copy so that the sources stay clean.
name <- commandArgs(trailingOnly = TRUE)
stopifnot(file.copy("vignettes", tempdir(), recursive = TRUE))
page <- rmarkdown::render(file.path(tempdir(), "vignettes", paste0(name, ".Rmd")), quiet = TRUE)
folder <- file.path("build", "vignettes")
dir.create(folder, showWarnings = FALSE, recursive = TRUE)
stopifnot(file.copy(page, folder, overwrite = TRUE))
message(sprintf("%s (%.0f s)", file.path(folder, basename(page)), proc.time()[["elapsed"]]))
