services:
  recallery:
    build: .
    command: ["serve", "--workers", "2"]
    environment:
      RECALLERY_AUTH_TOKEN: ${RECALLERY_AUTH_TOKEN:?set a long random token}
      RECALLERY_DATABASE_URL: postgresql://recallery@database/recallery
      PGPASSWORD: ${POSTGRES_PASSWORD:?set a password for the database}
    ports:
      - "127.0.0.1:3030:3030"
    volumes:
      - data:/data
    depends_on:
      database:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 40s

  database:
    image: postgres:18
    environment:
      POSTGRES_USER: recallery
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set a password for the database}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=recallery"]
      interval: 5s
    restart: unless-stopped

volumes:
  data:
  database:
