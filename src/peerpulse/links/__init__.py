"""From the addresses in posts to the main text of the pages behind them."""
