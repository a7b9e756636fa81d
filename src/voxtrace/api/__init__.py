"""The public API: it joins files and stored data to the numerical code."""
