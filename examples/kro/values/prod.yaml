replicas: 4
host: shop.example.com
