"""The three kinds as pydantic models. The CRDs and the field reference are generated from them."""
