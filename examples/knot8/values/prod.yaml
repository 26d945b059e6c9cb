# For every app that declares the field.
domain: shop.example.com
