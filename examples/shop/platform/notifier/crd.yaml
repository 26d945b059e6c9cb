# Gives a Notifier its defaults, and refuses a misspelt field. It is never applied to a cluster.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: notifiers.shop.example.com
spec:
  group: shop.example.com
  scope: Namespaced
  names: { kind: Notifier, plural: notifiers }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [image, account, channels]
              properties:
                image: { type: string }
                account: { type: string }
                logLevel: { type: string, default: info }
                channels:
                  type: array
                  items: { type: string, enum: [email, sms, push] }
