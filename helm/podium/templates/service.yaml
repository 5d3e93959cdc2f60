apiVersion: v1
kind: Service
metadata:
  {{- include "podium.metadata" . | nindent 2 }}
spec:
  # It is also the network canary, which must answer whenever it can.
  publishNotReadyAddresses: true
  selector:
    {{- include "podium.selector" . | nindent 4 }}
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
