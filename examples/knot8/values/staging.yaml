# For every app that declares the field.
domain: staging.example.com
