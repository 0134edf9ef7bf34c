"""The pictures of some samples of a run, and one of them in detail."""

import io
import zipfile
from collections import Counter

import pandas as pd
import streamlit as st
from markupsafe import Markup

from mnist_express.analysis.confusions import sample_probabilities
from mnist_express.analysis.export import table_csv
from mnist_express.analysis.neighbors import feature_source, nearest_samples
from mnist_express.analysis.pictures import has_pictures, shown_pictures, unread_samples
from mnist_express.export import markup
from mnist_express.export.formatting import data_uri, encoded, share_text
from mnist_express.reading.model import Model
from mnist_express.recipe import slug
from mnist_express.run import Run
from mnist_express.ui.components.clickable import clickable
from mnist_express.ui.components.messages import show_input_errors
from mnist_express.ui.components.tables import page_of, table
from mnist_express.ui.state.models import own_model
from mnist_express.ui.state.results import analysed

GALLERY_PAGE = 24
LIST_PAGE = 10  # samples without pictures
DOWNLOAD_PICTURES = 10_000


def gallery(
    run: Run, samples: pd.DataFrame, key: str, answer: str = "predicted", size: int = GALLERY_PAGE
) -> None:
    """The pictures of a table of samples, a page at a time, and a closer look at the chosen one."""
    if samples.empty:
        st.caption("No samples here.")
        return
    if not has_pictures(run):
        shown = table(samples, key, rows=LIST_PAGE)
        if run.embeddings is not None:
            _list_neighbors(run, shown["sample"].tolist(), key)
        with show_input_errors(st.caption):
            run.pictures_of(0)
        return
    state, place = st.session_state, st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Download pictures and CSV",
            lambda: _gallery_zip(run, samples),
            f"{slug(run.name)}-{key}.zip",
            key=f"download_{key}",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )
        shown = page_of(samples, size, f"{key}_{run.id}_{samples['sample'].iloc[0]}")
    chosen = state.get(f"sample_{key}", -1)
    chosen = chosen if chosen in shown["sample"].values else int(shown["sample"].iloc[0])
    items = [
        markup.tile(
            picture,
            f"{row['true']} → {row[answer]}",
            share_text(row.get("suspicion", row.get("confidence"))),
            value=row["sample"],
            chosen=row["sample"] == chosen,
        )
        for row, picture in zip(
            shown.to_dict("records"), shown_pictures(run, shown["sample"]), strict=True
        )
    ]
    with place:
        clickable(
            markup.tiles(items), f"gallery_{key}", lambda v: state.update({f"sample_{key}": int(v)})
        )
    _show_sample(run, chosen)


def picture_uris(run: Run, rows: tuple[int, ...]) -> list[str]:
    return [data_uri(picture) for picture in shown_pictures(run, rows)]


def _list_neighbors(run: Run, rows: list[int], key: str) -> None:
    """The nearest samples by embedding, for a run without pictures to click on."""
    sample = st.selectbox(
        "The nearest neighbours of sample",
        rows,
        format_func=lambda row: str(run.ids_of(row)),
        key=f"neighbors_of_{key}",
    )
    table(analysed(nearest_samples, run, sample), f"{key}-neighbours")


def _show_sample(run: Run, sample: int) -> None:
    (picture,), true = shown_pictures(run, [sample]), run.labels[run.y_true[sample]]
    known_as = [str(run.ids_of(sample))]
    if run.sources is not None:
        known_as.append(run.sources[sample].decode("utf-8", "replace"))
    name = ", ".join(dict.fromkeys(known_as))
    verdict = f"labelled {true}, read as {run.labels[run.y_pred[sample]]}"
    blocks = [markup.block("This one", markup.tiles([markup.tile(picture, str(true))]))]
    if run.unread[sample]:
        verdict = f"labelled {true}, and not read. {unread_samples(run).reason.get(sample, '')}"
        if isinstance(picture, bytes):
            blocks = [markup.block("The picture", markup.image(picture, "original"))]
        if (mark := run.pictures_of(sample)).any():
            blocks.append(markup.block("What it saw", markup.tiles([markup.tile(mark)])))
    else:
        blocks += _evidence(run, sample)
    with st.container(border=True):
        st.html(markup.macros("parts").sample_detail(name, verdict, blocks))


def _evidence(run: Run, sample: int) -> list[Markup]:
    """What an answer rests on: its probabilities and the sample's neighbours."""
    blocks, true = [], run.labels[run.y_true[sample]]
    if run.probabilities is not None:
        shares = sample_probabilities(run, sample)
        top = shares.sort_values(["truth", "probability"]).tail(11).sort_index()
        bars = markup.probability_bars(
            dict(zip(top.label, top.probability, strict=True)), str(true)
        )
        blocks.append(markup.block("Probabilities and truth", bars))
    if isinstance(model := own_model(run), Model):
        digit = run.pictures_of(sample)
        if isinstance(true, int) and (nearest := model.nearest_of_class(digit, true)):
            blocks.append(markup.block(f"Nearest true {true}", markup.neighbor_tiles([nearest])))
        neighbors = markup.neighbor_tiles(model.neighbors(digit))
        blocks.append(markup.block("Nearest neighbours", neighbors))
    elif len(run) > 1:
        near = analysed(nearest_samples, run, sample)
        pictures = shown_pictures(run, near["sample"])
        tiles = markup.tiles(map(markup.tile, pictures, near.true, strict=True))
        blocks.append(markup.block(f"Nearest in this run, by {feature_source(run)}", tiles))
    return blocks


def _gallery_zip(run: Run, samples: pd.DataFrame) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("samples.csv", table_csv(samples))
        seen = Counter[str]()
        for sample, true in samples[["sample", "true"]].values[:DOWNLOAD_PICTURES]:
            name = f"{slug(true)}/{slug(str(run.ids_of(sample)))}"
            seen[name] += 1  # ids may repeat
            name += f".{seen[name]}" * (seen[name] > 1)
            content, kind = encoded(shown_pictures(run, [sample])[0])
            if content:
                archive.writestr(f"{name}.{kind}", content)
    return file.getvalue()
