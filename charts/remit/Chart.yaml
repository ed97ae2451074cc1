apiVersion: v2
name: remit
description: Runs teams of AI agents as Kubernetes resources, within a budget, with checked work and human gates.
type: application
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy and webhook match conditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
