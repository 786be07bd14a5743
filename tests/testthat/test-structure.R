covered <- function(fit, new) {
  ends <- predict(fit, new, type = "interval", level = 0.9)
  mean(ends[, "lower"] <= new$x & new$x <= ends[, "upper"])
}

test_that("a line goes on, and a linear centre can be saved", {
  line <- withr::with_seed(1, data.frame(t = 0:599, x = 10 + 0.05 * 0:599 + rnorm(600)))
  expect_gte(covered(condens(x ~ t, line[1:400, ], random_state = 1), line[401:600, ]), 0.85)
  path <- withr::local_tempfile(fileext = ".condens")
  write_condens(condens(x ~ t, line[1:400, ], center = "linear", random_state = 1), path)
  expect_equal(predict(read_condens(path), data.frame(t = 799)), 50, tolerance = 0.02)
  expect_warning(predict(quick(x ~ t, line), data.frame(t = 999)), "'t' is well outside")
})

test_that("AirPassengers is forecast, and the summary names its time", {
  air <- data.frame(x = c(AirPassengers), t = 1:144, month = c(cycle(AirPassengers)))
  fit <- condens(x ~ t + month, air[1:120, ], random_state = 1)
  expect_gte(covered(fit, air[121:144, ]), 0.6)
  expect_output(print(summary(fit)), "the rows follow t")
})

test_that("a new subject gets the variation between subjects", {
  panel <- withr::with_seed(1, {
    id <- rep(1:60, each = 8)
    data.frame(id, z = rnorm(480), x = 2 * c(scale(rnorm(60)))[id] + rnorm(480) / 2)
  })
  fit <- condens(x ~ z + (1 | id), panel, random_state = 1)
  new <- data.frame(id = c(1, 99, NA), z = 0)
  expect_warning(ends <- predict(fit, new, type = "interval", level = 0.9), "levels not seen")
  expect_equal((ends[, 2] - ends[, 1]) / (2 * qnorm(0.95)), c(0.53, 2.06, 2.06), tolerance = 0.2)
})

test_that("a date carries its weekday", {
  day <- as.Date("2020-01-01") + 0:499
  weekend <- 6 * (as.POSIXlt(day)$wday %in% c(0, 6))
  data <- data.frame(day, x = weekend + withr::with_seed(1, rnorm(500)))
  fit <- condens(x ~ day, data[1:400, ], random_state = 1)
  expect_lt(sqrt(mean((predict(fit, data[401:500, ]) - weekend[401:500])^2)), 1)
})

test_that("rows repeated by a join count once", {
  fit <- condens(x ~ z + w, gaussian(100)[rep(1:100, each = 11), ], random_state = 1)
  expect_gte(covered(fit, gaussian(1000, seed = 2)), 0.82)
})
