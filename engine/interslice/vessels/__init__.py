"""Finds vessels: a mixture for the intensities, an oriented prior, and ICM between them."""
