# A schedule for web-server.yaml: the experiment of Figure 3 in Iannucci, Montemaggio and Williams (2019).
# Patching and updating vsftpd swap their metrics, and the learner is not told.
version: 1
changes:
  - after: 200000
    metrics:
      patchVsftpd: {time: 1800, cost: 0, availability: 0}
      updateVsftpd: {time: 10, cost: 1, availability: 1}
