# A schedule for web-server.yaml, beyond the paper: the patch starts to fail, and later there is a new remedy.
version: 1
changes:
  - after: 1000
    probabilities:
      patchVsftpd: [0.2, 0.8]
  - after: 2000
    add:
      replaceVsftpd:
        when: serverOn && vsftpdVulnerable
        metrics: {time: 300, cost: 4}
        set: {vsftpdNewVersion: false, vsftpdVulnerable: false}
