#include "registry.h"

#define FILTER_NAME "roce"

int proto_roce = -1;

static const char *filter_name;
static expert_module_t *expert_module;

static bool is_free(const char *name)
{
    return proto_get_id_by_filter_name(name) < 0 && !proto_registrar_get_byname(name);
}

/* Wireshark aborts on a name that is taken. */
bool registry_register_protocol(void)
{
    filter_name = is_free(FILTER_NAME) ? FILTER_NAME : PROTOCOL_NAME;
    if (!is_free(filter_name) || proto_get_id_by_short_name(PROTOCOL_NAME) >= 0)
        return false;
    proto_roce = proto_register_protocol("RDMA (" PROTOCOL_NAME ")", PROTOCOL_NAME, filter_name);
    expert_module = expert_register_protocol(proto_roce);
    return true;
}

const char *registry_name(const char *name)
{
    return wmem_strdup_printf(wmem_epan_scope(), "%s%s", filter_name, name + strlen(FILTER_NAME));
}

static int *new_id(void)
{
    int *id = wmem_new(wmem_epan_scope(), int);

    *id = -1;
    return id;
}

int registry_field_like(const header_field_info *field)
{
    hf_register_info *entry = wmem_new(wmem_epan_scope(), hf_register_info);

    *entry =
        (hf_register_info){new_id(),
                           {field->name, registry_name(field->abbrev), field->type, field->display,
                            field->strings, field->bitmask, field->blurb, HFILL}};
    proto_register_field_array(proto_roce, entry, 1);
    return *entry->p_id;
}

int registry_field(const char *name, const char *label, enum ftenum type, int display,
                   const char *description)
{
    return registry_field_like(&(header_field_info){
        .abbrev = name, .name = label, .type = type, .display = display, .blurb = description});
}

int registry_text(const char *name, const char *label)
{
    return registry_field(name, label, FT_STRING, BASE_NONE, NULL);
}

static const value_string *severity_names(void)
{
    static value_string names[ROCE_SEVERITY_ERROR + 1];

    for (unsigned severity = ROCE_SEVERITY_INFO; severity <= ROCE_SEVERITY_ERROR; severity++)
        names[severity - ROCE_SEVERITY_INFO] =
            (value_string){severity, roce_severity_name(severity)};
    return names;
}

int registry_severity(const char *name)
{
    return registry_field_like(&(header_field_info){.abbrev = name,
                                                    .name = "Severity",
                                                    .type = FT_UINT8,
                                                    .display = BASE_DEC,
                                                    .strings = severity_names()});
}

int registry_frame_link(const char *name, const char *label, ft_framenum_type_t mark)
{
    return registry_field_like(&(header_field_info){
        .abbrev = name, .name = label, .type = FT_FRAMENUM, .strings = FRAMENUM_TYPE(mark)});
}

int registry_subtree(void)
{
    int *id = new_id();

    proto_register_subtree_array(&id, 1);
    return *id;
}

expert_field *registry_expert(const char *name, int group, enum roce_severity severity,
                              const char *summary)
{
    static const int severities[] = {
        [ROCE_SEVERITY_NONE] = PI_CHAT,
        [ROCE_SEVERITY_INFO] = PI_NOTE,
        [ROCE_SEVERITY_WARNING] = PI_WARN,
        [ROCE_SEVERITY_ERROR] = PI_ERROR,
    };
    expert_field *expert = wmem_new(wmem_epan_scope(), expert_field);
    ei_register_info *entry = wmem_new(wmem_epan_scope(), ei_register_info);

    *expert = (expert_field)EI_INIT;
    *entry = (ei_register_info){
        expert, {registry_name(name), group, severities[severity], summary, EXPFILL}};
    expert_register_field_array(expert_module, entry, 1);
    return expert;
}
