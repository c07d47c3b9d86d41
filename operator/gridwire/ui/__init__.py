"""The server behind `gridwire ui`. The page's source is in web/."""
