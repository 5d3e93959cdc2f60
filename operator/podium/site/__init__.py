"""Serves the participants' web site for one Competition."""
