"""What the `adaicl` commands do, one file each."""
