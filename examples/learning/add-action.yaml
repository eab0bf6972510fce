# A schedule for web-server.yaml: the experiment of Figure 2 in Iannucci, Montemaggio and Williams (2019).
# At first only the slow update can mend vsftpd. Then a patch comes out.
version: 1
changes:
  - after: 0
    remove: [patchVsftpd]
  - after: 200000
    add: [patchVsftpd]
