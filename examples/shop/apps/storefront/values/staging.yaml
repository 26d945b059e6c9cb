tag: 2.5.0
host: staging.shop.example.com
