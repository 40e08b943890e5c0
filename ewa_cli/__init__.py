"""EWA splatting of Gaussian scenes and volumes."""
