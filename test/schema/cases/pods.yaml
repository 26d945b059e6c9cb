apiVersion: v1
kind: PodTemplate
metadata: { name: everything }
template:
  metadata: { creationTimestamp: null, labels: { app: web } }
  spec:
    serviceAccountName: web
    dnsPolicy: Default
    restartPolicy: OnFailure
    preemptionPolicy: Never
    os: { name: linux }
    imagePullSecrets: [{ name: registry }]
    hostAliases: [{ ip: 10.0.0.1, hostnames: [db] }]
    readinessGates: [{ conditionType: example.com/ready }]
    schedulingGates: [{ name: quota }]
    resourceClaims: [{ name: gpu, resourceClaimName: gpu }]
    securityContext:
      fsGroupChangePolicy: OnRootMismatch
      supplementalGroupsPolicy: Strict
      seccompProfile: { type: RuntimeDefault }
      appArmorProfile: { type: RuntimeDefault }
      sysctls: [{ name: kernel.shm_rmid_forced, value: "1" }]
    tolerations: [{ key: spot, operator: Exists, effect: NoSchedule }, { key: zone, value: a }]
    topologySpreadConstraints:
      - { maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, nodeAffinityPolicy: Honor, nodeTaintsPolicy: Ignore }
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{ matchExpressions: [{ key: zone, operator: In, values: [a] }] }]
        preferredDuringSchedulingIgnoredDuringExecution:
          - { weight: 1, preference: { matchExpressions: [{ key: fast, operator: Exists }] } }
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 5
            podAffinityTerm: { topologyKey: zone, labelSelector: { matchExpressions: [{ key: app, operator: Exists }] } }
    initContainers:
      - { name: untagged, image: "registry.example:5000/tools" }
      - { name: latest, image: "tools:latest" }
      - { name: digest, image: "tools@sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855" }
      - { name: both, image: "tools:latest@sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855" }
      - { name: unparsed, image: "Tools", imagePullPolicy: "" }
    containers:
      - name: web
        image: web:1.2
        imagePullPolicy: Never
        terminationMessagePolicy: FallbackToLogsOnError
        args: [serve]
        ports: [{ containerPort: 80, name: http, hostPort: 8080 }, { containerPort: 80, protocol: UDP }]
        resizePolicy: [{ resourceName: cpu, restartPolicy: NotRequired }]
        resources:
          limits: { cpu: 2, memory: 1024Mi, ephemeral-storage: 1.5Gi }
          requests: { cpu: 0.5, memory: "1e6", ephemeral-storage: "1000000" }
          claims: [{ name: gpu }]
        securityContext: { procMount: Default, runAsUser: 1000 }
        env:
          - { name: PLAIN, value: text }
          - { name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
          - { name: CPU, valueFrom: { resourceFieldRef: { resource: limits.cpu } } }
          - { name: MODE, valueFrom: { configMapKeyRef: { name: web, key: mode } } }
          - { name: KEY, valueFrom: { secretKeyRef: { name: web, key: key } } }
        envFrom: [{ configMapRef: { name: web } }]
        livenessProbe: { httpGet: { port: http, httpHeaders: [{ name: X-Probe, value: "1" }] }, timeoutSeconds: 0 }
        readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 3 }
        startupProbe: { grpc: { port: 9000 } }
        lifecycle: { postStart: { httpGet: { port: 80, scheme: HTTPS } }, preStop: { sleep: { seconds: 5 } } }
        volumeMounts: [{ name: config, mountPath: /etc/web, mountPropagation: None }]
        volumeDevices: [{ name: claim, devicePath: /dev/data }]
    volumes:
      - { name: bare }
      - { name: memory, emptyDir: { medium: Memory, sizeLimit: 2048Ki } }
      - { name: config, configMap: { name: web, items: [{ key: mode, path: mode }] } }
      - { name: secret, secret: { secretName: web } }
      - { name: closed, secret: { secretName: web, defaultMode: 0 } }
      - { name: claim, persistentVolumeClaim: { claimName: data } }
      - { name: host, hostPath: { path: /var/log } }
      - { name: typed, hostPath: { path: /var/log, type: Directory } }
      - { name: nfs, nfs: { server: files, path: /export } }
      - { name: csi, csi: { driver: secrets.example.com } }
      - { name: facts, downwardAPI: { items: [{ path: labels, fieldRef: { fieldPath: metadata.labels } }] } }
      - { name: token, projected: { sources: [{ serviceAccountToken: { path: token } }] } }
      - name: scratch
        ephemeral: { volumeClaimTemplate: { spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } } } }
      - { name: aws, awsElasticBlockStore: { volumeID: vol-1 } }
      - { name: gce, gcePersistentDisk: { pdName: disk } }
      - { name: azure, azureDisk: { diskName: disk, diskURI: "https://disks.example/disk" } }
      - { name: share, azureFile: { secretName: key, shareName: share } }
      - { name: iscsi, iscsi: { targetPortal: "10.0.0.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 1 } }
      - { name: rbd, rbd: { monitors: [ceph], image: disk } }
      - { name: cephfs, cephfs: { monitors: [ceph] } }
      - { name: flex, flexVolume: { driver: example/disk } }
      - { name: scaleio, scaleIO: { gateway: "https://gateway.example", system: one, volumeName: disk, secretRef: { name: key } } }
---
apiVersion: v1
kind: Pod
metadata: { name: plain }
spec:
  containers: [{ name: web, image: web, resources: { limits: { cpu: 1, memory: 1Gi }, requests: { cpu: 100m } } }]
---
apiVersion: v1
kind: Pod
metadata: { name: on-host }
spec:
  hostNetwork: true
  automountServiceAccountToken: false
  containers: [{ name: web, image: web, ports: [{ containerPort: 80 }] }]
