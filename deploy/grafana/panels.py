"""The kinds of panel that the dashboard is made of."""

from grafana_foundation_sdk.builders import common as options
from grafana_foundation_sdk.builders import dashboard as builders
from grafana_foundation_sdk.builders import prometheus, stat, statetimeline, table, timeseries
from grafana_foundation_sdk.models import common
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

DATASOURCE = common.DataSourceRef(type_val="prometheus", uid="${datasource}")
_NO_DATA = "No data"


def figure(title, description, expression, colours, *, unit="none", names=None):
    """One number of this moment. `colours` says from which value up each applies."""
    panel = (
        _panel(stat, title, description, [_query(expression).instant()], width=4, height=4)
        .unit(unit)
        .graph_mode(common.BigValueGraphMode.NONE)
        .reduce_options(options.ReduceDataOptions().calcs(["last"]))
        .thresholds(_thresholds(colours))
    )
    return panel.mappings(_named(names)) if names else panel


def graph(title, description, unit, queries, *, width=12):
    """`queries` gives each expression its legend."""
    targets = [_query(expression).range().legend_format(name) for name, expression in queries]
    legend = options.VizLegendOptions().show_legend(True).placement(common.LegendPlacement.BOTTOM)
    return (
        _panel(timeseries, title, description, targets, width=width, height=8)
        .unit(unit)
        .min(0)
        .legend(legend.display_mode(common.LegendDisplayMode.LIST))
        .tooltip(options.VizTooltipOptions().mode(common.TooltipDisplayMode.MULTI))
    )


def timeline(title, description, legend, expression, states):
    """`states` gives each value its name and colour."""
    target = _query(expression).range().legend_format(legend)
    return (
        _panel(statetimeline, title, description, [target], width=24, height=14)
        .color_scheme(builders.FieldColor().mode(models.FieldColorModeId.FIXED).fixed_color("gray"))
        .mappings(_named(states))
        .merge_values(True)
        .show_value(common.VisibilityMode.NEVER)
        .per_page(25)
    )


def listing(title, description, expression, columns, *, width, height=8):
    """A row for each series of this moment. `columns` names and orders labels and `Value`."""
    target = _query(expression).instant().format(PromQueryFormat.TABLE)
    layout = {
        "includeByName": dict.fromkeys(columns, True),
        "indexByName": {name: position for position, name in enumerate(columns)},
        "renameByName": columns,
    }
    return (
        _panel(table, title, description, [target], width=width, height=height)
        .with_transformation(models.DataTransformerConfig(id_val="organize", options=layout))
        .thresholds(_thresholds({}))
    )


def link(title, path):
    url = "${botcanary_url:raw}" + path
    kind = models.DashboardLinkType.LINK
    # The SDK's own placement hides a link in a menu.
    return builders.DashboardLink(title).type(kind).url(url).target_blank(True).placement(None)


def value_names(names):
    return [models.DynamicConfigValue("mappings", _named(names))]


def dashed():
    return [models.DynamicConfigValue("custom.lineStyle", {"fill": "dash", "dash": [10, 10]})]


def _panel(kind, title, description, targets, *, width, height):
    return (
        kind.Panel()
        .title(title)
        .description(description)
        .datasource(DATASOURCE)
        .targets([target.ref_id(chr(ord("A") + n)) for n, target in enumerate(targets)])
        .no_value(_NO_DATA)
        .span(width)
        .height(height)
    )


def _query(expression):
    return prometheus.Dataquery().datasource(DATASOURCE).expr(expression)


def _thresholds(colours):
    # Grafana paints "No data" in the lowest step's colour, which by default is green.
    steps = [models.Threshold(value, colour) for value, colour in {None: "gray", **colours}.items()]
    return builders.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps)


def _named(names):
    results = {
        str(value): models.ValueMappingResult(text=text, color=colour, index=position)
        for position, (value, (text, colour)) in enumerate(names.items())
    }
    return [models.ValueMap(results)]
