"""The networks that read hand-made features: `options`, `cards` and `mlp`."""
