"""Puts files on a Competition's volume and takes them off."""
