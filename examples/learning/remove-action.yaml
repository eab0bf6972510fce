# A schedule for web-server.yaml: the experiment of Figure 4 in Iannucci, Montemaggio and Williams (2019).
# The patch that the learner has come to rely on is withdrawn.
version: 1
changes:
  - after: 200000
    remove: [patchVsftpd]
