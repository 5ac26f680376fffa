"""The shareable HTML report. It presents results and holds no post text, id or pseudonym."""
