# Generated from the models in operator/podium/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: analysisrequests.podium.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: podium.dev
  scope: Namespaced
  names:
    kind: AnalysisRequest
    plural: analysisrequests
    singular: analysisrequest
    shortNames:
    - areq
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Job
      jsonPath: .spec.job
      type: string
      priority: 0
    - name: Answered by
      jsonPath: .status.job
      type: string
      priority: 0
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
      priority: 0
    schema:
      openAPIV3Schema:
        type: object
        description: The operator's latest request to analyse the cases of the Phase of this name. Only that Job writes its
          status.
        required:
        - spec
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: a name has at most 63 characters
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What the operator asks.
            properties:
              job:
                description: The Job that is to answer.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              boards:
                description: The standing entries of each board, and where their cases are, packed.
                type: string
            required:
            - job
            - boards
            type: object
          status:
            description: What the Job found.
            properties:
              job:
                type: string
                description: The Job that wrote it.
              results:
                type: string
                description: A few numbers for each entry, packed.
            type: object
