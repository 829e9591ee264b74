apiVersion: v2
name: agent
version: 2.0.0
