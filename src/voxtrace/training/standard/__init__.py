"""Training the default system: the encoder, its cohort and its calibration."""
