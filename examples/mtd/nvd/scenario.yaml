# Figures from NVD. The products, and the CVEs in cves.json, are made up.
version: 1
name: from-nvd
software:
  server: {cpe: "cpe:2.3:o:example:server_os:12"}
  httpd: {cpe: "example:httpd", version: "2.4.3"}
nvd: {cvss: 3, from: 2020}
nodes:
  web: {ip: 200, os: server, service: httpd}
links:
  - [web, attacker, 100]
defence:
  - {node: web, shift: ip, schedule: {kind: periodic, period: 15m}}
attacker: {targets: [web]}
