apiVersion: v2
name: web-apps
version: 1.0.0
