# Replicas for requests, and others for fitting, on a PostgreSQL of your own. See docs/deployment.md.
# It needs the image in your registry, and a secret named `asktell` with the key ASKTELL_DATABASE.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: asktell-api
spec:
  replicas: 2
  selector:
    matchLabels: {app: asktell, role: api}
  template:
    metadata:
      labels: {app: asktell, role: api}
    spec:
      # Otherwise the service below would put its own ASKTELL_… variables in the pod.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45
      containers:
        - name: asktell
          image: asktell:0.1.0
          args: [serve, --role, api, --log-format, json]
          envFrom:
            - secretRef: {name: asktell}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          lifecycle:
            # The service keeps sending requests for a moment after a pod is told to stop.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: asktell-fit
spec:
  replicas: 1
  selector:
    matchLabels: {app: asktell, role: fit}
  template:
    metadata:
      labels: {app: asktell, role: fit}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      containers:
        - name: asktell
          image: asktell:0.1.0
          args: [serve, --role, fit, --log-format, json]
          envFrom:
            - secretRef: {name: asktell}
          livenessProbe:
            httpGet: {path: /healthz, port: 8080}
            initialDelaySeconds: 60
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 2Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Service
metadata:
  name: asktell
spec:
  selector: {app: asktell, role: api}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: asktell-api
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: asktell, role: api}
