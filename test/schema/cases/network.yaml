apiVersion: v1
kind: Service
metadata: { name: plain }
spec: { selector: { app: web }, ports: [{ port: 80, name: http }, { port: 53, name: dns, protocol: UDP, targetPort: dns }] }
---
apiVersion: v1
kind: Service
metadata: { name: headless }
spec: { clusterIP: None, selector: { app: web } }
---
apiVersion: v1
kind: Service
metadata: { name: headless-without-selector }
spec: { clusterIP: None }
---
apiVersion: v1
kind: Service
metadata: { name: fixed }
spec: { clusterIP: 10.96.0.50, ipFamilies: [IPv4], externalIPs: [192.0.2.1], sessionAffinity: ClientIP, ports: [{ port: 80 }] }
---
apiVersion: v1
kind: Service
metadata: { name: node-port }
spec: { type: NodePort, ipFamilyPolicy: PreferDualStack, internalTrafficPolicy: Local, ports: [{ port: 80, nodePort: 30080 }] }
---
apiVersion: v1
kind: Service
metadata: { name: balanced }
spec: { type: LoadBalancer, externalTrafficPolicy: Local, ports: [{ port: 80 }] }
---
apiVersion: v1
kind: Service
metadata: { name: balanced-directly }
spec: { type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{ port: 80 }] }
---
apiVersion: v1
kind: Service
metadata: { name: alias }
spec: { type: ExternalName, externalName: db.example.com, ports: [{ port: 5432 }] }
---
apiVersion: v1
kind: Endpoints
metadata: { name: plain }
subsets: [{ addresses: [{ ip: 10.0.0.1 }], ports: [{ port: 80 }] }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: plain }
addressType: IPv4
endpoints: [{ addresses: [10.0.0.1], hints: { forZones: [{ name: a }] } }]
ports: [{ port: 80 }]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: plain }
spec:
  tls: [{ hosts: [shop.example.com], secretName: shop }]
  rules:
    - host: shop.example.com
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }
          - { path: /files, pathType: Exact, backend: { resource: { apiGroup: example.com, kind: Bucket, name: files } } }
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: { name: plain }
spec: { controller: example.com/ingress, parameters: { kind: Settings, name: public } }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: closed }
spec: { podSelector: {} }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: outbound }
spec:
  egress: [{ to: [{ ipBlock: { cidr: 10.0.0.0/8 } }], ports: [{ port: 53 }] }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: typed }
spec: { policyTypes: [Egress], egress: [{ ports: [{ port: 53, protocol: UDP }] }] }
