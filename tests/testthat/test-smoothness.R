# The direction of each step of a curve, with those that are flat left out.
directions <- function(curve) sign(diff(curve)[diff(curve) != 0])

test_that("the default's centile curves turn only a few times", {
  grid <- data.frame(Age = seq(0, 17.5, length.out = 400))
  for (seed in 0:2) {
    fit <- condens(GAG ~ Age, MASS::GAGurine, random_state = seed)
    curves <- predict(fit, grid, type = "quantile", p = c(0.03, 0.5, 0.97))
    expect_lte(max(apply(curves, 2, function(curve) sum(diff(directions(curve)) != 0))), 8)
  }
})

test_that("smoothness does not cost the geyser its second mode", {
  minutes <- MASS::geyser$waiting
  waits <- data.frame(previous = head(minutes, -1), wait = tail(minutes, -1))
  for (seed in 0:2) {
    fit <- condens(wait ~ previous, waits, discrete = FALSE, random_state = seed)
    density <- predict(fit, data.frame(previous = 80), type = "density", x = c(56, 65, 75))
    expect_lt(density[2], 0.9 * min(density[-2]))
  }
})
