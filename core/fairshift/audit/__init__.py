"""What group figures miss: proxies, neighbours, slices and like-for-like comparisons."""
