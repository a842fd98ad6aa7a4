# From the top of the checkout: docker build -f deploy/Dockerfile -t dialin .
FROM python:3.11-slim AS bundle
COPY . /source
RUN python /source/deploy/bundle.py /bundle

FROM python:3.11-slim
RUN --mount=from=bundle,source=/bundle,target=/bundle python /bundle/install.py --prefix /opt/dialin \
    && useradd --system --groups dialout dialin \
    && install -d -m 700 -o dialin /var/lib/dialin /var/cache/dialin \
    && mkdir -p /etc/dialin/machines
USER dialin
ENV PATH=/opt/dialin:$PATH DIALIN_DATA=/var/lib/dialin NUMBA_CACHE_DIR=/var/cache/dialin
VOLUME /var/lib/dialin /var/cache/dialin
EXPOSE 8470
ENTRYPOINT ["dialin", "run", "/etc/dialin/machines", "--network"]
