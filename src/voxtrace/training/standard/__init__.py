"""Training the default system: the encoder, its cohort and calibration, and the tracker's sketches."""
