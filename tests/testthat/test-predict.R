data <- gaussian(1000)
fit <- quick(x ~ z, data, family_set = "gaussian")
new <- data.frame(z = c(-1, 0, 1), x = c(0, NA, 1))

test_that("each type agrees with the normal law that made the data", {
  near <- function(values, truth, within) expect_lt(max(abs(values - truth)), within)
  grid <- c(-1, 0.5)
  near(predict(fit, new), new$z, 0.15)
  near(predict(fit, new, type = "mode"), new$z, 0.35)
  near(predict(fit, new, type = "sd"), 1, 0.15)
  p <- c(0.1, 0.9)
  near(predict(fit, new, type = "quantile", p = p), outer(new$z, qnorm(p), "+"), 0.3)
  near(predict(fit, new, type = "shortfall", p = 0.5), new$z + 2 * dnorm(0), 0.25)
  near(predict(fit, new, type = "density", x = grid), dnorm(outer(-new$z, grid, "+")), 0.05)
  near(predict(fit, new, type = "cdf", x = grid), pnorm(outer(-new$z, grid, "+")), 0.05)
  near(predict(fit, new, type = "survival", x = 0), pnorm(new$z), 0.05)
  interval <- predict(fit, new, type = "interval", level = 0.8)
  expect_equal(interval, predict(fit, new, type = "quantile", p = c(0.1, 0.9)), ignore_attr = TRUE)
  near(do.call(rbind, predict(fit, new, type = "hdr", level = 0.8)), interval, 0.25)
  near(rowMeans(simulate(fit, 500, seed = 1, newdata = new)), new$z, 0.25)
})

test_that("shapes depend on the arguments alone", {
  for (n in c(0, 1, 3)) {
    rows <- new[seq_len(n), ]
    expect_vector(predict(fit, rows), double(), n)
    expect_equal(dim(predict(fit, rows, type = "quantile", p = 0.5)), c(n, 1))
    expect_equal(dim(predict(fit, rows, type = "density", x = 1:3)), c(n, 3))
    expect_length(predict(fit, rows, type = "cdf"), n)
    expect_length(predict(fit, rows, type = "hdr"), n)
    expect_equal(dim(simulate(fit, 2, newdata = rows)), c(n, 2))
  }
  expect_identical(colnames(predict(fit, new, type = "quantile")), c("5%", "50%", "95%"))
})

test_that("without x, each row is evaluated at its own response", {
  grid <- predict(fit, new, type = "density", x = c(0, 1))
  expect_equal(predict(fit, new, type = "density"), c(grid[[1, 1]], NA, grid[[3, 2]]))
  expect_equal(as.numeric(logLik(fit)), sum(predict(fit, type = "loglik")))
  expect_equal(residuals(fit), qnorm(predict(fit, type = "cdf")))
  expect_refusal(predict(fit, new["z"], type = "density"), "lacks columns that the model uses: `x`")
})

test_that("misspelt and idle arguments are errors", {
  expect_refusal(predict(fit, new_data = new), "Unknown argument: `new_data`")
  expect_refusal(predict(fit, new, p = 0.5), "`p` does not apply")
  expect_refusal(predict(fit, new, type = "median"), "`type` must be one of")
  expect_refusal(predict(fit, new, type = "quantile", p = 2), "probabilities in [0, 1]")
  expect_refusal(predict(fit, new, type = "interval", level = 90), "`level` must be")
  expect_refusal(predict(fit, new, type = "quantile", p = NA), "`p` must be probabilities")
  expect_refusal(simulate(fit, 0), "`nsim` must be a whole number")
})

test_that("ordered levels have masses that are the steps of the cdf", {
  levels <- c("low", "mid", "high")
  data$x <- cut(data$x, c(-Inf, -1, 1, Inf), levels, ordered_result = TRUE)
  fit <- quick(x ~ z, data)
  masses <- predict(fit, new, type = "density", x = levels)
  expect_equal(t(apply(masses, 1, cumsum)), predict(fit, new, type = "cdf", x = levels))
  expect_equal(masses[[2, "mid"]], pnorm(1) - pnorm(-1), tolerance = 0.1)
  expect_identical(c(predict(fit, new[2, ], type = "quantile")), levels)
  expect_identical(c(predict(fit, new[2, ], type = "hdr", level = 0.3)[[1]]), c("mid", "mid"))
  expect_equal(sd(withr::with_seed(1, residuals(fit))), 1, tolerance = 0.1)
})

test_that("several responses are drawn together, under either spelling", {
  noise <- 0.8 * (data$x - data$z) + 0.6 * gaussian(1000, 2)$z
  both <- data.frame(z = data$z, x1 = data$x, x2 = noise - data$z)
  fit <- quick(cbind(x1, x2) ~ z, both)
  at <- data.frame(z = 1)
  expect_equal(predict(quick(x1 + x2 ~ ., both), at), predict(fit, at))
  expect_equal(predict(fit, at), cbind(x1 = 1, x2 = -1), tolerance = 0.2)
  draws <- lapply(simulate(fit, 1000, seed = 1, newdata = at), unlist)
  expect_equal(cor(draws$x1, draws$x2), 0.8, tolerance = 0.1)
  grid <- predict(fit, both[1:2, ], type = "density", x = both[1:2, c("x2", "x1")])
  expect_equal(diag(grid), predict(fit, both[1:2, ], type = "density"))
  median <- predict(fit, at, type = "quantile", p = 0.5, response = "x2")
  expect_equal(median[[1]], -1, tolerance = 0.2)
  expect_identical(colnames(residuals(fit, both[1:2, ])), c("x1", "x2"))
  expect_refusal(predict(fit, at, type = "quantile"), "needs `response`")
})
