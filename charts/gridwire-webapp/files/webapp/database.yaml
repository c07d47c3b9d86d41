apiVersion: gridwire.io/v1alpha1
kind: Assembly
metadata: {name: database-1.0.0}
spec:
  name: database
  version: 1.0.0
  description: >-
    A link to system/postgresql. The server gets a database and a user for this client, and the client gets them
    as its properties db_name, db_user and db_password. Removing the link leaves the database in place.
  properties:
    name:
      mandatory: false
      pattern: '[A-Za-z_][A-Za-z0-9_-]{0,62}'
      description: The database and its user. The default is the client's name; set it to the old one after a rename.
    password: {secret: true, generate: true, description: The user's password.}
  plugin:
    type: link
    template: |
      {% set name = properties.name or client.path | replace(".", "_") %}
      {% set key = "link_" ~ name | replace("-", "_") %}
      client:
        member:
          properties:
            db_name: {{ name | tojson }}
            db_user: {{ name | tojson }}
            db_password: {from: password}
      server:
        member:
          properties:
            password: {generate: true}
            {{ key }}: {from: password}
        class:
          properties:
            {{ key }}: {secret: true}
          roles:
            # Roles start in name order, so this one follows main.
            user-{{ name }}:
              start: &account |
                database={{ name | quote }} user={{ name | quote }} password=${{ key }} /usr/lib/postgresql/15/bin/psql \
                  -X -q -U postgres -v ON_ERROR_STOP=1 -v VERBOSITY=terse -f /etc/postgresql/accounts.sql
              changed: *account
