apiVersion: gridwire.io/v1alpha1
kind: Assembly
metadata: {name: archive-1.0.0}
spec:
  name: archive
  version: 1.0.0
  description: >-
    A policy for system/web: each replica downloads a tar archive of the site, checks it and serves it.
    It opens the member's egress. A new checksum rolls out like any other change.
  properties:
    url: {pattern: 'https?://[!-~]+', description: "A tar archive, which may be compressed with gzip."}
    sha256: {pattern: '[0-9a-f]{64}', description: "Its checksum, which is all that vouches for it."}
  plugin:
    type: policy
    template: |
      member:
        egress: true
        properties:
          archive_url: {from: url}
          archive_sha256: {from: sha256}
          document_root: /srv/site
      class:
        properties: {archive_url: {}, archive_sha256: {}}
        nodeParts:
          archive:
            start: |
              site=/srv/site-$archive_sha256
              if [ ! -d "$site" ]; then
                rm -rf /srv/site-*
                mkdir /srv/site-partial
                timeout 600 busybox wget -q -O /srv/site-archive "$archive_url"
                echo "$archive_sha256  /srv/site-archive" | sha256sum --check --status ||
                  { echo "the archive does not match its sha256"; exit 1; }
                tar -x --no-same-owner -f /srv/site-archive -C /srv/site-partial
                chmod -R a+rX /srv/site-partial
                rm /srv/site-archive
                sync -f /srv
                mv /srv/site-partial "$site"
              fi
              ln -sfn "$site" /srv/site
