"""Makes and fine-tunes the refiner's weights. See docs/model.md."""
