"""The participants' web site for one Competition."""
