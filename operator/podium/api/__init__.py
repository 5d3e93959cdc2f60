"""The custom resources, as models. The CRDs are generated from them."""
