# Shared values go to every app that declares the field.
logLevel: debug
