# Stands for a manifest that someone else publishes. Its fields are declared in the Knot8file.
apiVersion: v1
kind: ConfigMap
metadata:
  name: proxy
data:
  nginx.conf: |
    worker_processes 1;
    events {}
    http {
      server {
        server_name localhost;
        location / { proxy_pass http://web; }
      }
    }
