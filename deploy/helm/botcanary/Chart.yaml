apiVersion: v2
name: botcanary
description: Holds test conversations with a production chatbot and pages when it has really got worse.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
