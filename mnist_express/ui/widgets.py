"""Parts that several pages show."""

import io
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from html import escape

import cv2
import pandas as pd
import streamlit as st

from mnist_express.analysis.confusions import sample_probabilities
from mnist_express.analysis.export import table_csv
from mnist_express.analysis.report import chance_warning, counted
from mnist_express.errors import InputError
from mnist_express.preprocessing import SIDE
from mnist_express.recipe import PRESETS, slug
from mnist_express.run import KINDS, Run
from mnist_express.ui import markup, session
from mnist_express.ui.markup import percent, plain

GALLERY_PAGE = 24
TABLE_ROWS = 200  # on the page; a download has all
DOWNLOAD_PICTURES = 10_000

_CLICKS = """
export default ({ data, parentElement, setTriggerValue }) => {
  const root = parentElement.querySelector(".mx-clickable");
  const focused = root.querySelector(":focus")?.dataset.value;
  if (root.shown !== data) root.innerHTML = root.shown = data;
  if (focused) root.querySelector(`[data-value="${CSS.escape(focused)}"]`)?.focus();
  root.onclick = (event) => {
    const button = event.target.closest("[data-value]");
    if (button) setTriggerValue("clicked", button.dataset.value);
  };
};
"""


@contextmanager
def show_input_errors(show: Callable[[str], object] = st.error) -> Iterator[None]:
    """Show an `InputError` as its message, in place of the rest of the block."""
    try:
        yield
    except InputError as error:
        show(plain(error))


def fragment(part: Callable[..., None]) -> Callable[..., None]:
    """A part of a page that reruns alone. It catches its own errors, before Streamlit does."""
    return st.fragment(show_input_errors(st.info)(part))


def clickable(html: str, key: str, on_click: Callable[[str], None]) -> None:
    """Show HTML made by `markup`. A click on a button calls back with its value."""

    def clicked() -> None:
        if (value := st.session_state[key].get("clicked")) is not None:
            on_click(value)

    component = st.components.v2.component(
        "clickable", html='<div class="mx-clickable"></div>', js=_CLICKS, isolate_styles=False
    )
    component(data=html, key=key, on_clicked_change=clicked)


def remembered_choice(label: str, options: Sequence[str], parameter: str, default: str) -> str:
    """A select box whose choice is in the URL, and holds from page to page."""
    state, key = st.session_state, f"choose_{parameter}"

    def chosen() -> None:  # in one write, since each is a step for the Back button
        kept = {k: v for k, v in st.query_params.items() if k not in ("true", "predicted")}
        st.query_params.from_dict(kept | {parameter: state[key]})

    wanted = st.query_params.get(parameter) or state.get(f"last_{parameter}", default)
    if wanted not in options and wanted not in PRESETS:
        st.warning(
            f"There is no {label.lower()} {plain(wanted[:80])} here. Showing {plain(default)}."
        )
        wanted = default
    state[key] = state[f"last_{parameter}"] = wanted
    if st.query_params.get(parameter, default) != wanted:
        st.query_params[parameter] = wanted
    return st.selectbox(label, list(dict.fromkeys([*options, wanted])), key=key, on_change=chosen)


def run_page(question: str) -> Run:
    """Open a page about one run: its question, the choice of run, and the figures' source."""
    names, problems = session.run_names()
    title, choice = st.columns([3, 1], vertical_alignment="bottom")
    title.title(question, anchor=False)
    with choice:
        name = remembered_choice("Run", names, "run", "express")
    for problem in problems:
        st.warning(f"Passed over: {plain(problem)}")
    run = session.run(name)
    if warning := chance_warning(run):
        st.warning(plain(warning))
    st.caption(plain(provenance(run)))
    return run


def provenance(run: Run) -> str:
    model = f" of {run.about.model}" if run.about.model else ""
    facts = f"{run.name} is {KINDS[run.kind]}{model}. Data: {run.about.data}, "
    unread = len(run.about.problems)
    notes = [
        *run.about.notes,
        *[f"{counted(unread, 'file')} could not be read."] * bool(unread),
    ]
    return " ".join([f"{facts}{counted(len(run), 'sample')}.", *notes])


def lead(sentence: str, *more: str) -> None:
    """The page's answer, before any chart."""
    st.html(f'<p class="mx-lead"><b>{escape(sentence)}</b> {escape(" ".join(more))}</p>')


def download(frame: pd.DataFrame, name: str, label: str = "Download CSV") -> None:
    st.download_button(
        label,
        lambda: table_csv(frame),
        f"{slug(name)}.csv",
        "text/csv",
        key=f"download_{name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def table(
    frame: pd.DataFrame, name: str, columns: Sequence[str] = (), rows: int = TABLE_ROWS
) -> None:
    """Show the first rows of some columns, and offer the whole table as CSV."""
    shown = frame.head(rows)
    if "id" in shown:  # as in the download
        shown = shown.assign(sample=shown["id"].astype(str)).drop(columns="id")
    st.html(markup.table(shown[list(columns or shown.columns)]))
    download(
        frame, name, f"Download all {len(frame):,} rows" if len(frame) > rows else "Download CSV"
    )


def gallery(
    run: Run, samples: pd.DataFrame, key: str, answer: str = "predicted", size: int = GALLERY_PAGE
) -> None:
    """The pictures of a table of samples, a page at a time, and a closer look at the chosen one."""
    if samples.empty:
        st.caption("No samples here.")
        return
    if run.pictures is None:
        table(samples, key, rows=10)
        with show_input_errors(st.info):
            run.pictures_of(0)
        return
    state, pages = st.session_state, -(-len(samples) // size)
    identity = f"{key}_{run.id}_{len(samples)}_{samples['sample'].iloc[0]}"
    page = min(state.get(f"page_{identity}") or 1, pages)
    shown = samples.iloc[(page - 1) * size : page * size]
    chosen = state.get(f"sample_{key}", -1)
    chosen = chosen if chosen in shown["sample"].values else int(shown["sample"].iloc[0])
    items = [
        markup.tile(
            picture,
            f"{row['true']} → {row[answer]}",
            percent(row.get("suspicion", row.get("confidence")), 0) if "confidence" in row else "",
            value=row["sample"],
            chosen=row["sample"] == chosen,
        )
        for row, picture in zip(
            shown.to_dict("records"), run.pictures_of(shown["sample"].values), strict=True
        )
    ]
    clickable(
        markup.tiles(items), f"gallery_{key}", lambda v: state.update({f"sample_{key}": int(v)})
    )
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
        if pages > 1:
            st.pagination(pages, key=f"page_{identity}", max_visible_pages=5, width=260)
    _closer_look(run, chosen)


def _closer_look(run: Run, sample: int) -> None:
    picture, true = run.pictures_of(sample), run.labels[run.y_true[sample]]
    known_as = [str(run.ids_of(sample))]
    if run.sources is not None:
        known_as.append(run.sources[sample].decode("utf-8", "replace"))
    name = ", ".join(dict.fromkeys(known_as))
    verdict = f"labelled {true}, read as {run.labels[run.y_pred[sample]]}"
    blocks = [markup.block("This one", markup.tiles([markup.tile(picture, str(true))]))]
    if run.probabilities is not None:
        shares = sample_probabilities(run, sample)
        top = shares.sort_values(["truth", "probability"]).tail(11).sort_index()
        bars = markup.probability_bars(
            dict(zip(top.label, top.probability, strict=True)), str(true)
        )
        blocks.append(markup.block("Probabilities and truth", bars))
    own = session.own_model(run)
    model = own or session.model()
    if isinstance(true, int) and (nearest := model.nearest_of_class(picture, true)):
        blocks.append(markup.block(f"Nearest true {true}", markup.neighbor_tiles([nearest])))
    blocks.append(
        markup.block("Nearest neighbours", markup.neighbor_tiles(model.neighbors(picture)))
    )
    with st.container(border=True):
        st.html(f"<b>Sample {escape(name)}</b>: {escape(verdict)}{markup.row(*blocks)}")
        if own is None:
            st.caption("This run keeps no model, so the neighbours are those that express finds.")


def _gallery_zip(run: Run, samples: pd.DataFrame) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("samples.csv", table_csv(samples))
        seen = Counter[str]()
        for sample, true in samples[["sample", "true"]].values[:DOWNLOAD_PICTURES]:
            name = f"{slug(true)}/{slug(str(run.ids_of(sample)))}"
            seen[name] += 1  # ids may repeat
            name += f".{seen[name]}" * (seen[name] > 1)
            png = cv2.imencode(".png", run.pictures_of(sample).reshape(SIDE, SIDE))[1]
            archive.writestr(f"{name}.png", png.tobytes())
    return file.getvalue()
