version: 1
changes:
  - {after: 0, remove: [wipe]}
  - after: 10
    metrics: {scrub: {time: 40}}
    probabilities: {scrub: ["imaged ? 0.7 : 0.6", "imaged ? 0.3 : 0.4"]}
  - {after: 5e3, add: [wipe]}
  - after: 6000
    add:
      replace: {metrics: {time: 7}, set: {disk: clean}}
